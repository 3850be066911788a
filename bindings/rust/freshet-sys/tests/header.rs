//! Keeps the declarations in step with `freshet.h`, with the C compiler as the judge.

use std::collections::BTreeSet;
use std::io::Write;
use std::mem::offset_of;
use std::process::{Command, Stdio};

use freshet_sys::*;

const HEADER: &str = include_str!("../../../../ffi/include/freshet.h");
const FUNCTIONS: &str = include_str!("../src/functions.rs");
const CONSTANTS: &str = include_str!("../src/constants.rs");

fn assert_in_c(conditions: impl IntoIterator<Item = String>) {
    let mut source = format!("{HEADER}typedef struct ArrowSchema ArrowSchema;\n");
    source += "typedef struct ArrowArray ArrowArray;\n";
    source.extend(conditions.into_iter().map(|test| format!("_Static_assert({test}, \"{test}\");\n")));
    let mut compiler = Command::new("cc")
        .args(["-std=c11", "-fsyntax-only", "-xc", "-"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("a C compiler named cc");
    compiler.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    let output = compiler.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
}

/// What follows each `keyword`, up to the semicolon.
fn declarations<'a>(source: &'a str, keyword: &'a str) -> impl Iterator<Item = &'a str> {
    source.split(keyword).skip(1).map(|rest| rest.split_once(';').unwrap().0)
}

fn c_type(rust: &str) -> String {
    match rust.trim().split_once(' ') {
        Some(("*const", target)) => c_type(target) + " const*",
        Some(("*mut", target)) => c_type(target) + "*",
        _ => match rust.trim() {
            "" => "void",
            "usize" => "size_t",
            "i32" => "int32_t",
            "u32" => "uint32_t",
            "i64" => "int64_t",
            "u64" => "uint64_t",
            "f64" => "double",
            name => name.trim_start_matches("c_"),
        }
        .to_owned(),
    }
}

#[test]
fn functions_have_the_same_names() {
    let names = |source, keyword| -> BTreeSet<_> {
        declarations(source, keyword).filter_map(|text| words(text.split_once('(')?.0).last()).collect()
    };
    let (c, rust) = (names(HEADER, "\nFRESHET_API "), names(FUNCTIONS, "pub fn "));
    assert!(c.contains("freshet_open"));
    assert_eq!(Vec::from_iter(c.symmetric_difference(&rust)), [&""; 0]);
}

#[test]
fn functions_have_the_same_signatures() {
    assert_in_c(declarations(FUNCTIONS, "pub fn ").map(|declaration| {
        let (name, rest) = declaration.split_once('(').unwrap();
        let (parameters, result) = rest.split_once(')').unwrap();
        let types: Vec<_> =
            parameters.split(',').filter_map(|text| Some(c_type(text.split_once(':')?.1))).collect();
        let parameters = if types.is_empty() { "void".to_owned() } else { types.join(", ") };
        let result = c_type(result.trim().trim_start_matches("->"));
        format!("_Generic(&{name}, {result} (*)({parameters}): 1, default: 0)")
    }));
}

#[test]
fn constants_have_the_same_names_and_values() {
    let names = |source| -> BTreeSet<_> {
        words(source).filter(|word| word.starts_with("FRESHET_") && !word.ends_with('_')).collect()
    };
    assert_eq!(Vec::from_iter(&names(HEADER) ^ &names(CONSTANTS)), ["FRESHET_API", "FRESHET_H"]);
    assert_in_c(declarations(CONSTANTS, "pub const ").map(|declaration| {
        let value = declaration.split_once(" = ").unwrap().1;
        let value = value.replace("usize::", "SIZE_").replace("i64::", "INT64_");
        format!("{} == {value}", declaration.split_once(':').unwrap().0)
    }));
}

#[test]
fn structs_have_the_same_layouts() {
    let mut names = BTreeSet::new();
    let mut conditions = vec![
        format!("sizeof(freshet_status) == {}", size_of::<freshet_status>()),
        format!("sizeof(freshet_type) == {}", size_of::<freshet_type>()),
        format!("sizeof(freshet_event) == {}", size_of::<freshet_event>()),
    ];
    macro_rules! layout {
        ($name:ident: $($field:ident)*) => {
            // This does not compile unless every field is listed.
            let $name { $($field),* } = $name::default();
            let name = stringify!($name);
            names.insert(name);
            conditions.push(format!("sizeof({name}) == {}", size_of::<$name>()));
            $(
                let (field, offset) = (stringify!($field), offset_of!($name, $field));
                conditions.push(format!("offsetof({name}, {field}) == {offset}"));
                conditions.push(format!("sizeof((({name}*)0)->{field}) == {}", size_of_val(&$field)));
            )*
        };
    }
    layout!(freshet_file_system: size context lock unlock open close read write truncate sync file_size rename
        remove list sync_directory);
    layout!(freshet_executor: size context run);
    layout!(freshet_options: size flags path memory_limit now context clock allocate release zone file_system
        sync sync_interval_ms checkpoint_bytes dispose threads executor);
    layout!(freshet_principal: size flags name groups group_count);
    layout!(freshet_subscribe_options: size flags from_commit queue_bytes history_bytes context wake);
    layout!(freshet_record: key key_length value value_length timestamp);
    layout!(freshet_topic: name flags partitions replicas retention_ms);
    layout!(freshet_task_record: record offset topic partition);
    layout!(freshet_log_event: text length source time fields fields_length);
    layout!(freshet_import_options: size flags name format context read options);
    layout!(ArrowSchema: format name metadata flags n_children children dictionary release private_data);
    layout!(ArrowArray: length null_count offset n_buffers n_children buffers children dictionary release
        private_data);

    let defined = HEADER.lines().filter_map(|line| line.strip_suffix(" {")?.split_once("struct "));
    assert_eq!(names, defined.map(|(_, name)| name).collect());
    assert_in_c(conditions);
}
