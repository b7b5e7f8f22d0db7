# What editors/try, tests/run and .ci/run need for the extension. Source it after editors/tools.sh.

# Enters the extension's folder, with Node on PATH and the locked packages installed.
enter_extension() {
  local node
  node=$(tool node '^v(2[2-9]|[3-9][0-9])\.' nodejs=22) || exit
  PATH=$(dirname "$node"):$PATH
  cd "$root/vscode-extension" || exit
  if ! cmp -s package-lock.json node_modules/.installed; then
    npm ci --silent --no-audit --no-fund >&2 || die "npm ci failed in vscode-extension."
    cp package-lock.json node_modules/.installed
  fi
}

# code-server writes a configuration file into HOME if it is given none, even for --version.
code_server() {
  mkdir -p "$tools"
  echo 'cert: false' >"$tools/code-server.yaml"
  CODE_SERVER_CONFIG=$tools/code-server.yaml tool code-server '^4\.114\.' code-server=4.114
}

# conda-forge has no Chromium, so it comes from the system's packages.
chromium_browser() {
  local name
  for name in chromium chromium-browser google-chrome; do
    command -v "$name" && return
  done
  ((EUID == 0)) && command -v apt-get >/dev/null ||
    die "Chromium is missing. Install it with your system's package manager."
  echo "Installing Chromium" >&2
  { apt-get update -qq && apt-get install -qq --no-install-recommends chromium fonts-dejavu-core; } \
    >&2 || die "apt-get could not install Chromium."
  command -v chromium
}

# As enter_extension, with the programs that Playwright drives.
enter_extension_tests() {
  TANDEM_TEST_CODE_SERVER=$(code_server) || exit
  TANDEM_TEST_CHROMIUM=$(chromium_browser) || exit
  export TANDEM_TEST_CODE_SERVER TANDEM_TEST_CHROMIUM
  enter_extension
}

# test_extension [NAME]: runs the tests in real VS Code, or those whose title contains NAME.
test_extension() (
  enter_extension_tests
  case ${1--} in
    -*) npx playwright test ;;
    *) npx playwright test --pass-with-no-tests --grep "$1" ;;
  esac
)

# open_code FOLDER: opens desktop VS Code if there is one, and else serves it to the browser.
open_code() {
  local folder=$1 profile=$tools/try-code server
  (enter_extension && npm run --silent package -- --out "$tools/tandem.vsix")
  if command -v code >/dev/null; then
    exec code --new-window --extensionDevelopmentPath "$root/vscode-extension" "$folder"
  fi
  server=$(code_server)
  set -- "$server" --config "$profile/config.yaml" \
    --user-data-dir "$profile/data" --extensions-dir "$profile/extensions"
  "$@" --install-extension "$tools/tandem.vsix" --force
  echo "Open the address below. The password is in $profile/config.yaml."
  exec "$@" --disable-telemetry --disable-update-check --ignore-last-opened "$folder"
}
