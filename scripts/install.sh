# shellcheck shell=bash disable=SC2034  # the lists are for ./dev, which sources this file
# Installs what ./dev needs: Debian packages for the system, and the WebAssembly tools, DuckDB, chdb and matplotlib into .tools/.

# An entry is PACKAGE, or COMMAND:PACKAGE where that command from any source will do.
# Every preset configures the tests too, and so needs their libraries even to build the program.
CORE_PACKAGES=(cmake:cmake ninja:ninja-build ccache:ccache python3:python3 tzdata libexpected-dev libfast-float-dev
  libfmt-dev libxxhash-dev rapidjson-dev libflatbuffers-dev flatc:flatbuffers-compiler doctest-dev)
NATIVE_PACKAGES=("${CORE_PACKAGES[@]}" c++:g++ libutf8proc-dev libcli11-dev libedit-dev libcpp-httplib-dev
  libssl-dev zlib1g-dev librdkafka-dev pkg-config:pkg-config openssl:openssl curl:curl libcmocka-dev libsqlite3-dev)
SANITIZER_PACKAGES=(clang-19:clang-19 libclang-rt-19-dev)
LINT_PACKAGES=(clang-format-19:clang-format-19 clang-tidy-22:clang-tidy-22 libclang-rt-22-dev shellcheck:shellcheck
  flake8:flake8)
EMSCRIPTEN_VERSION=3.1.58
# The versions that tests/interop is known to agree with.
DUCKDB_PACKAGES=(duckdb==2.0.1)
CHDB_PACKAGES=(chdb==4.5.1 chdb-core==26.11.1)
PLOT_PACKAGES=(matplotlib==3.11.2)
# What tests/clients needs beside its npm packages.
CLIENT_PACKAGES=(node:nodejs psql:postgresql-client)
CLIENT_PYTHON_PACKAGES=(openapi-spec-validator==0.9.0 prometheus-client==0.27.0
  psycopg==3.3.11 psycopg-binary==3.3.11)

say() { echo "dev: $*" >&2; }

die() {
  say "$@"
  exit 1
}

have() { command -v "$1" >/dev/null; }

# Without dpkg, libraries are left for CMake to find, or to ask for.
is_installed() {
  if [[ $1 == *:* ]]; then
    have "${1%%:*}"
  elif have dpkg-query; then
    dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
  fi
}

need() {
  local entry missing=() as_root=()
  for entry; do
    is_installed "$entry" || missing+=("${entry#*:}")
  done
  ((${#missing[@]})) || return 0
  have apt-get || die "install your system's equivalents of these Debian packages: ${missing[*]}"
  if ((EUID != 0)); then
    have sudo || die "as root, run: apt-get update && apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "installing ${missing[*]}"
  "${as_root[@]}" apt-get -qq update >&2 || say "the package lists were not all updated; trying anyway"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq --yes --no-install-recommends install "${missing[@]}" >&2 ||
    die "could not install: ${missing[*]}"
}

# emcc_is_recent PROGRAM
emcc_is_recent() {
  local version
  version=$("$1" -dumpversion 2>/dev/null) || return 1
  printf '%s\n' "$EMSCRIPTEN_VERSION" "$version" | sort --version-sort --check=quiet
}

need_emscripten() {
  if emcc_is_recent .tools/emscripten/bin/emcc || emcc_is_recent emcc; then return; fi
  local manager
  for manager in micromamba mamba conda; do
    have "$manager" || continue
    say "installing Emscripten $EMSCRIPTEN_VERSION into .tools/"
    rm -rf .tools/emscripten
    "$manager" create --yes --quiet --prefix "$PWD/.tools/emscripten" --override-channels --channel conda-forge \
      "emscripten=$EMSCRIPTEN_VERSION" >&2
    return
  done
  die "WebAssembly needs Emscripten $EMSCRIPTEN_VERSION or later. Put its emcc on PATH," \
    "or install micromamba, mamba or conda, with which ./dev fetches it."
}

# The source of the system's own utf8proc, so that both builds agree on Unicode. Private package lists make
# this work without root and without a deb-src entry.
need_utf8proc_source() {
  [[ ! -f .tools/utf8proc/utf8proc.c ]] || return 0
  have apt-get || die "unpack the source of utf8proc into .tools/utf8proc"
  need xz:xz-utils
  say "fetching the source of utf8proc into .tools/"
  local work=$PWD/.tools/apt release
  release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  rm -rf "$work" .tools/utf8proc
  mkdir -p "$work"/{lists/partial,cache,source}
  # shellcheck disable=SC2016  # apt expands these
  apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
    'Created-By: Packages' "Release: $release" | sort -u >"$work/sources.list"
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache")
  "${apt[@]}" update >&2 || say "the source lists were not all fetched; trying anyway"
  (cd "$work" && "${apt[@]}" source --download-only utf8proc >&2) ||
    die "could not fetch the source of utf8proc; unpack it into .tools/utf8proc"
  tar --extract --file "$work"/utf8proc_*.orig.tar.?z --strip-components=1 --directory "$work/source"
  mv "$work/source" .tools/utf8proc
  rm -rf "$work"
}

# need_python_tool NAME PACKAGE==VERSION...: a Python environment in .tools/NAME that has just those versions.
need_python_tool() {
  local home=.tools/$1
  shift
  if [[ -x $home/bin/python && -f $home/installed && $(<"$home/installed") == "$*" ]]; then return; fi
  need python3:python3
  python3 -c 'import ensurepip' 2>/dev/null || need python3-venv
  say "installing $* into .tools/"
  python3 -m venv --clear "$home"
  "$home/bin/python" -m pip install --quiet --disable-pip-version-check "$@" >&2 || die "could not install $* with pip"
  echo "$*" >"$home/installed"
}

# The jars of Kafka's broker, its tools and Kafka Streams, in .tools/kafka.
need_kafka() {
  need python3:python3 openssl:openssl javac:default-jdk-headless
  if cmp --quiet tests/kafka/pom.xml .tools/kafka/pom.xml; then return; fi
  need mvn:maven
  say "fetching Kafka into .tools/"
  rm -rf .tools/kafka
  mvn --quiet --batch-mode --file tests/kafka/pom.xml "-DoutputDirectory=$PWD/.tools/kafka" \
    org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies >&2 || die "could not fetch Kafka with Maven"
  cp tests/kafka/pom.xml .tools/kafka/
}

# need_node_packages FOLDER
need_node_packages() {
  [[ $1/package-lock.json -nt $1/node_modules/.package-lock.json ]] || return 0
  need node:nodejs npm:npm
  say "installing the packages of $1"
  (cd "$1" && npm ci --no-audit --no-fund --loglevel=error >&2) || die "could not install the packages of $1"
}

# need_cross_tools TRIPLE
need_cross_tools() {
  need "${CORE_PACKAGES[@]}" "$1-g++:g++-$1" qemu-arm:qemu-user
  need_utf8proc_source
}

# need_for_preset PRESET: all that CMake looks for when it configures that.
need_for_preset() {
  case $1 in
    wasm)
      need "${CORE_PACKAGES[@]}" node:nodejs
      need_emscripten
      need_utf8proc_source
      ;;
    aarch64) need_cross_tools aarch64-linux-gnu ;;
    armhf) need_cross_tools arm-linux-gnueabihf ;;
    debug | tsan | coverage) need "${NATIVE_PACKAGES[@]}" "${SANITIZER_PACKAGES[@]}" ;;
    *) need "${NATIVE_PACKAGES[@]}" ;;
  esac
}
