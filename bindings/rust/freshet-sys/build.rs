//! Builds the engine from the repository, or finds an installed one.
//!
//! The build scripts of dependents get the folder of `freshet.h` in `DEP_FRESHET_INCLUDE`.

use std::path::Path;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-env-changed=FRESHET_SYSTEM");
    if cfg!(feature = "system") || env::var("FRESHET_SYSTEM").is_ok_and(|value| value == "1") {
        link_installed();
    } else {
        build_from_source();
    }
}

fn link_installed() {
    let library = pkg_config::probe_library("freshet")
        .unwrap_or_else(|error| panic!("cannot find an installed Freshet: {error}"));
    if let Some(folder) = library.include_paths.first() {
        println!("cargo::metadata=include={}", folder.display());
    }
}

fn build_from_source() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(3)
        .filter(|root| root.join("ffi/include/freshet.h").is_file())
        .expect("the engine's source is missing: use the feature `system` to link an installed Freshet");
    for input in ["CMakeLists.txt", "cmake", "engine", "ffi"] {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }
    let utf8proc_source = env::var_os("FRESHET_UTF8PROC_SOURCE");
    println!("cargo::rerun-if-env-changed=FRESHET_UTF8PROC_SOURCE");
    let build = cmake::Config::new(root)
        .profile("Release")
        .define("FRESHET_BUILD_CLI", "OFF")
        .define("FRESHET_BUILD_TESTS", "OFF")
        .define("FRESHET_UTF8PROC_SOURCE", utf8proc_source.as_deref().unwrap_or_default())
        .build_target("freshet_static")
        .build()
        .join("build");

    println!("cargo::metadata=include={}", root.join("ffi/include").display());
    println!("cargo::rustc-link-search=native={}", build.display());
    println!("cargo::rustc-link-lib=static=freshet");
    if utf8proc_source.is_none_or(|folder| folder.is_empty()) {
        link_utf8proc(&build);
    }
    let is_apple = env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor == "apple");
    for library in [if is_apple { "c++" } else { "stdc++" }, "m"] {
        println!("cargo::rustc-link-lib={library}");
    }
}

/// CMake may have found it in a prefix that the linker does not search.
fn link_utf8proc(build: &Path) {
    let cache = fs::read_to_string(build.join("CMakeCache.txt")).expect("CMake leaves its cache");
    let library = cache.lines().find_map(|line| line.strip_prefix("UTF8PROC_LIBRARY:FILEPATH="));
    if let Some(folder) = library.and_then(|library| Path::new(library).parent()) {
        println!("cargo::rustc-link-search=native={}", folder.display());
    }
    println!("cargo::rustc-link-lib=utf8proc");
}
