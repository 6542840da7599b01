//! Compiles the proto file with protox, so that building needs no `protoc`.

#[cfg(feature = "service")]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    use std::fmt::Write;

    use heck::ToSnakeCase;

    const FILE: &str = "gridpath/v1/gridpath.proto";

    println!("cargo::rerun-if-changed=proto");
    let mut compiler = protox::Compiler::new(["proto"])?;
    compiler.include_imports(true).include_source_info(true);
    compiler.open_file(FILE)?;

    let descriptors = compiler.encode_file_descriptor_set();
    let out_dir = std::path::PathBuf::from(std::env::var("OUT_DIR")?);
    std::fs::write(out_dir.join("descriptors.bin"), &descriptors)?;

    // A constant for each field's number, such as `job::GRID`, so that the code spells out none.
    let mut numbers = String::new();
    let file =
        compiler.descriptor_pool().get_file_by_name(FILE).ok_or("the file was not opened")?;
    for message in file.messages() {
        writeln!(numbers, "pub mod {} {{", message.name().to_snake_case())?;
        for field in message.fields() {
            let name = field.name().to_uppercase();
            writeln!(numbers, "    pub const {name}: u32 = {};", field.number())?;
        }
        writeln!(numbers, "}}")?;
    }
    std::fs::write(out_dir.join("field_numbers.rs"), numbers)?;

    tonic_prost_build::configure()
        .bytes(".gridpath.v1.Grid.packed")
        .compile_well_known_types(true)
        .extern_path(".google.protobuf", "::pbjson_types")
        .compile_fds(compiler.file_descriptor_set())?;
    pbjson_build::Builder::new().register_descriptors(&descriptors)?.build(&[".gridpath"])?;
    Ok(())
}

#[cfg(not(feature = "service"))]
fn main() {}
