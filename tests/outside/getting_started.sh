#!/usr/bin/env bash
# The commands of docs/getting-started.md and docs/embedding.md, which quote them. It starts at the top of the
# checkout, and works in the empty folder that it is given. Each of its four programs prints one line.
# shellcheck disable=SC2046  # pkg-config's flags are meant to be split
set -euo pipefail

clone=$PWD
cmake --install build/release --prefix "$clone/build/prefix" >/dev/null
export PKG_CONFIG_PATH="$clone/build/prefix/lib/pkgconfig" LD_LIBRARY_PATH="$clone/build/prefix/lib"

cd "$1"

cc "$clone/examples/start.c" $(pkg-config --cflags --libs freshet) -o start
./start

cc "$clone/examples/start.c" -I"$clone/ffi/include" "$clone/build/release/libfreshet.a" \
  -lutf8proc -lstdc++ -lm -pthread -o start
./start

cargo new start-rust
cd start-rust
cargo add freshet --path "$clone/bindings/rust/freshet" --features system
cp "$clone/bindings/rust/freshet/examples/start.rs" src/main.rs
cargo run

cd ..

mkdir start-go
cd start-go
go mod init start
module=freshet.invalid/freshet/bindings/go
go mod edit -require "$module@v0.0.0" -replace "$module=$clone/bindings/go"
cp "$clone/bindings/go/examples/start/main.go" .
go run .
