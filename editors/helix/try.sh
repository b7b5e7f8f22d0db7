# Opens Helix for editors/try, with Tandem added to a copy of the person's configuration.

# open_helix FOLDER_OF_TANDEM
open_helix() {
  local hx python own=${XDG_CONFIG_HOME:-$HOME/.config} entry name
  hx=$(tool hx '^helix (25\.(0[7-9]|1)|2[6-9]|[3-9])' helix=25.07.1)
  python=$(toml_python)
  config=$(mktemp -d)
  trap 'rm -rf "$config"' EXIT
  # Only XDG_CONFIG_HOME moves languages.toml. Other programs find their folders through links.
  mkdir "$config/helix"
  shopt -s nullglob dotglob
  for entry in "$own"/* "$own"/helix/*; do
    case ${entry#"$own"/} in
      helix | helix/languages.toml | helix/config.toml) ;;
      *) ln -s "$entry" "$config/${entry#"$own"/}" ;;
    esac
  done
  for name in languages config; do
    "$python" "$root/editors/helix/configure" $name "$own/helix/$name.toml" --helix "$hx" \
      >"$config/helix/$name.toml"
  done
  PATH=$1:$PATH XDG_CONFIG_HOME=$config "$hx" .
}
