#!/usr/bin/env bash
# run.sh installed | source: programs in a folder outside the checkout use Freshet, and each runs a live view.
# The first installs build/release; the second builds the engine again from a git URL, for CMake and for Cargo.
set -euo pipefail

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# prints TEXT COMMAND...
prints() {
  local output
  output=$("${@:2}")
  [[ $output == *"$1"* ]] || { echo "${*:2} printed '$output', without '$1'" >&2; exit 1; }
  echo "ok: ${*:2}"
}

# Of the files as they are, committed or not.
make_repository() {
  git init --quiet --initial-branch=main origin
  tar --create --directory "$root" --exclude=target CMakeLists.txt LICENSE cmake engine ffi bindings/go bindings/rust |
    tar --extract --directory origin
  git -C origin add --all
  git -C origin -c user.name=test -c user.email=test@localhost commit --quiet --message=snapshot
  url=file://$work/origin
}

from_cmake() {
  mkdir c
  cp "$root/tests/outside/CMakeLists.txt" "$root/examples/embed.c" c/
  cmake -S c -B c/build -G Ninja --log-level=WARNING "$@"
  cmake --build c/build
  prints 'boiler peaked at 23.0' c/build/with_freshet
  prints 'boiler peaked at 23.0' c/build/with_shared
}

# from_cargo FEATURES
from_cargo() {
  cargo new --quiet --vcs=none rust
  echo "freshet = { git = \"$url\", features = [$1] }" >>rust/Cargo.toml
  cp "$root/bindings/rust/freshet/examples/gateway.rs" rust/src/main.rs
  prints 'alert: boiler at 50 C' cargo run --quiet --manifest-path rust/Cargo.toml
}

from_go() {
  local module=freshet.invalid/freshet/bindings/go
  git clone --quiet "$url" go/third_party/freshet
  cp "$root/bindings/go/examples/gateway/main.go" go/
  go -C go mod init outside
  go -C go mod edit -require "$module@v0.0.0" -replace "$module=./third_party/freshet/bindings/go"
  prints 'alert: boiler averages 80.0' go -C go run .
}

getting_started() {
  mkdir first
  prints "$(printf 'AMD 104.5\n%.0s' 1 2 3 4)" env --chdir="$root" tests/outside/getting_started.sh "$work/first"
}

installed() {
  cpack --config "$root/build/release/CPackConfig.cmake" -B packages
  prints ./usr/include/freshet.h dpkg-deb --contents packages/*.deb
  mkdir prefix
  tar --extract --file packages/*.tar.gz --strip-components=1 --directory prefix
  prints 42 prefix/bin/freshet -c 'SELECT 6 * 7'
  from_cmake -DCMAKE_PREFIX_PATH="$work/prefix"

  local libraries flags
  libraries=$(dirname "$(find "$work/prefix" -name libfreshet.a)")
  export PKG_CONFIG_PATH=$libraries/pkgconfig LD_LIBRARY_PATH=$libraries
  read -ra flags < <(pkg-config --cflags --libs freshet)
  cc c/embed.c "${flags[@]}" -o with_pkg_config
  prints 'boiler peaked at 23.0' ./with_pkg_config
  from_cargo '"system"'
  from_go
  getting_started
}

source_by_url() {
  # Optimising would only take longer.
  echo 'add_compile_options(-O0)' >quick.cmake
  export CMAKE_TOOLCHAIN_FILE=$work/quick.cmake
  from_cmake -DFRESHET_URL="$url"
  from_cargo ''
}

make_repository
case ${1:-} in
  installed) installed ;;
  source) source_by_url ;;
  *) echo 'usage: run.sh installed | source' >&2; exit 1 ;;
esac
