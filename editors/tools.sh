# Finds the programs that editors/try, tests/run and .ci/run need, and installs missing ones from
# conda-forge into .tools. Source it with $root set to the top of the repository.

tools=$root/.tools

die() {
  printf '%s\n' "$*" >&2
  exit 1
}

# need PROGRAM ADVICE
need() {
  command -v "$1" >/dev/null || die "$1 is missing. $2"
}

need_rust() {
  need cargo "Install Rust: https://rustup.rs"
  need cc "Install a C compiler, such as gcc or clang."
}

# The sandbox on Linux. It must be the system's own, since security modules go by its path.
need_bubblewrap() {
  [[ $(uname) == Linux ]] || return 0
  if ! command -v bwrap >/dev/null && command -v apt-get >/dev/null; then
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    ((EUID == 0)) || as_root=(sudo --non-interactive "${as_root[@]}")
    echo "Installing the package bubblewrap" >&2
    { "${as_root[@]}" apt-get update -qq && "${as_root[@]}" apt-get install -qq bubblewrap; } >&2 ||
      true
  fi
  need bwrap "Install bubblewrap with your system's package manager."
  bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc true ||
    die "bubblewrap does not work here. The sandbox's tests need user namespaces."
}

# has_version PROGRAM REGEX: whether the program runs and the first line of its version matches.
has_version() {
  local version
  version=$("$1" --version 2>/dev/null || "$1" -V 2>/dev/null) || return 1
  [[ ${version%%$'\n'*} =~ $2 ]]
}

# conda_install SPEC FOLDER
conda_install() {
  local spec=$1 prefix=$2
  command -v micromamba >/dev/null ||
    die "${spec//=/ } is missing. Put it on PATH, or install micromamba and this script will" \
      "fetch it: https://mamba.readthedocs.io"
  echo "Installing ${spec//=/ } into $prefix" >&2
  # Clears what an interrupted installation left.
  rm -rf "$prefix"
  micromamba create --yes --quiet --root-prefix "$tools/mamba" --prefix "$prefix" \
    --override-channels --channel conda-forge "$spec" >&2 ||
    die "micromamba could not install $spec."
}

# tool PROGRAM REGEX SPEC: prints the path of a PROGRAM whose version matches REGEX. Without one on
# PATH, that is the one from the conda-forge package SPEC.
tool() {
  local program=$1 wanted=$2 spec=$3
  local prefix=$tools/${spec//=/-}
  if has_version "$program" "$wanted"; then
    command -v "$program"
    return
  fi
  if ! has_version "$prefix/bin/$program" "$wanted"; then
    conda_install "$spec" "$prefix"
    has_version "$prefix/bin/$program" "$wanted" || die "$prefix/bin/$program does not run."
  fi
  echo "$prefix/bin/$program"
}

# The newest and the oldest Neovim that the plugin supports.
newest_nvim() { tool nvim '^NVIM v0\.12\.' nvim=0.12; }
oldest_nvim() { tool nvim '^NVIM v0\.11\.' nvim=0.11; }

# npm_install FOLDER PACKAGE...: installs into .tools/FOLDER, and links the node to run them there.
npm_install() {
  local node prefix=$tools/$1
  shift
  node=$(tool node '^v[2-9][0-9]\.' nodejs=26)
  if [[ $(cat "$prefix/installed" 2>/dev/null) != "$*" ]]; then
    echo "Installing $* into $prefix" >&2
    PATH=$(dirname "$node"):$PATH npm install --silent --ignore-scripts --no-audit --no-fund \
      --prefix "$prefix" "$@" >&2 || die "npm could not install $*."
    echo "$*" >"$prefix/installed"
  fi
  ln -sf "$node" "$prefix/node"
}

# Links the language servers that the tests use into .tools/servers, with the node that they run
# on. Two of them come from their makers' npm packages.
language_servers() {
  local ty clangd
  ty=$(tool ty '^ty 0\.0\.28' ty=0.0.28)
  clangd=$(tool clangd 'version 22\.' clang-tools=22.1)
  npm_install npm pyright@1.1.414 typescript@5.9.3 typescript-language-server@5.3.0
  mkdir -p "$tools/servers"
  ln -sf "$(readlink "$tools/npm/node")" "$ty" "$clangd" \
    "$tools"/npm/node_modules/.bin/{pyright-langserver,typescript-language-server} "$tools/servers"
}

# Helix's configuration script needs tomllib.
toml_python() { tool python3 '^Python 3\.(1[1-9]|[2-9][0-9])' python=3.13; }

# Links the editors that need no plugin into .tools/editors, with the Python for Helix's script.
plain_editors() {
  local hx emacs python
  hx=$(tool hx '^helix 25\.07' helix=25.07.1)
  emacs=$(tool emacs '^GNU Emacs 30\.' emacs=30.2)
  # A version manager's shim would not run with the tests' own HOME.
  python=$("$(toml_python)" -c 'import sys; print(sys.executable)')
  mkdir -p "$tools/editors"
  ln -sf "$hx" "$emacs" "$tools/editors"
  ln -sf "$python" "$tools/editors/python3"
}

# Links the shells whose completions are tested into .tools/shells.
other_shells() {
  local zsh fish
  zsh=$(tool zsh '^zsh 5\.' zsh=5.9)
  fish=$(tool fish '^fish, version [34]\.' fish=4)
  mkdir -p "$tools/shells"
  ln -sf "$zsh" "$fish" "$tools/shells"
}

# Links llama-server and Ollama into .tools/models, and makes a 135M-parameter model for them there.
local_models() {
  local work=$tools/models/work
  mkdir -p "$tools/models"
  if [[ ! -x $tools/models/llama-server ]]; then
    conda_install 'llama.cpp=9222=cpu*' "$tools/llama.cpp-9222"
    ln -sf "$tools/llama.cpp-9222/bin/llama-server" "$tools/models"
  fi
  if [[ ! -x $tools/models/ollama ]]; then
    conda_install 'ollama=0.24.0=cpu*' "$tools/ollama-0.24.0"
    ln -sf "$tools/ollama-0.24.0/bin/ollama" "$tools/models"
  fi
  [[ -f $tools/models/smol.gguf ]] && return
  echo "Making $tools/models/smol.gguf" >&2
  {
    "$(toml_python)" -m venv --clear "$work" &&
      "$work/bin/pip" install --quiet huggingface_hub gguf==0.19.0 numpy &&
      "$work/bin/python" "$root/tests/local-model/make.py" "$work" &&
      mv "$work/smol.gguf" "$tools/models"
  } >&2 || die "Could not make the test model."
  rm -rf "$work"
}

# Installs the MCP servers that the tests use into .tools/mcp, with the SDK for the tests' own.
mcp_servers() {
  npm_install mcp @modelcontextprotocol/server-{everything,filesystem}@2026.8.31 \
    @modelcontextprotocol/server@2.6.0 @modelcontextprotocol/node@2.1.2 \
    @playwright/mcp@0.0.88 ws@8.23.4 zod@4.6.7
}

# Installs the official ACP SDK into .tools/acp, with a validator for its schema.
acp_client() { npm_install acp @agentclientprotocol/sdk@2.14.0 ajv@8.17.1 zod@4.6.7; }
