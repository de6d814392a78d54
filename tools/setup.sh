# shellcheck shell=bash
# Sourced by the commands beside it. Sets up what they need on Debian, once, in a cache folder.
repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/perilune
mkdir -p "$cache"

declare -A bpy_release=([4.5]=4.5.18 [5.2]=5.2.6 [5.3]=5.3.1)
declare -A python_release=([4.5]=3.11 [5.2]=3.13 [5.3]=3.13)

# debian_packages NAME...: installs those that are missing.
debian_packages() {
  local name missing=() as_root=()
  for name; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed ]] || missing+=("$name")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
    --no-install-recommends "${missing[@]}"
}

# environment NAME PYTHON_VERSION REQUIREMENT...: sets $python to an interpreter that has the requirements.
environment() {
  local prefix=$cache/$1 version=$2
  shift 2
  python=$prefix/bin/python
  [[ $(cat "$prefix/requirements" 2>/dev/null) != "$version $*" ]] || return 0
  if [[ ! -x $cache/installer/bin/uv ]]; then
    debian_packages python3 python3-venv ca-certificates
    python3 -m venv "$cache/installer"
    "$cache/installer/bin/pip" install --quiet py-rattler==0.30.0 uv==0.14.0
  fi
  # Each bpy wheel needs one exact Python version, and no Debian release carries both.
  "$cache/installer/bin/python" "$repository/tools/install_python.py" "$version" "$prefix"
  "$cache/installer/bin/uv" pip install --quiet --python "$python" "$@"
  echo "$version $*" >"$prefix/requirements"
}

# blender_environment 4.5|5.2|5.3: sets $python to an interpreter that can import that Blender.
blender_environment() {
  if [[ ! -v bpy_release[$1] ]]; then
    echo "Blender $1 is not supported. Choose from: ${!bpy_release[*]}" >&2
    exit 2
  fi
  debian_packages libgl1 libegl1 libegl-mesa0 libgl1-mesa-dri mesa-vulkan-drivers libxi6 \
    libxkbcommon0 libsm6 libxrender1 libxfixes3 libxxf86vm1
  environment "bpy-$1" "${python_release[$1]}" "bpy==${bpy_release[$1]}" \
    pytest==9.2.0 hypothesis==6.179.0 pillow==12.0.0 pycocotools==2.0.11
}

# window_tools: what it takes to run, click and photograph a real Blender on a virtual screen.
window_tools() {
  debian_packages xvfb xdotool
}

# shader_tools: the compiler that stands in for Metal's, and `nm` for tests/support/vulkan.py.
shader_tools() {
  debian_packages clang binutils
}

# gltf_validator: makes Khronos's validator available to `node`.
gltf_validator() {
  command -v npm >/dev/null || debian_packages npm
  [[ -d $cache/node_modules/gltf-validator ]] ||
    npm install --silent --no-audit --no-fund --prefix "$cache" gltf-validator@2.0.0-dev.3.10
  export NODE_PATH=$cache/node_modules
}
