//! Compiles the proto file with protox, so that building needs no `protoc`.

#[cfg(feature = "service")]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    let mut compiler = protox::Compiler::new(["proto"])?;
    compiler.include_imports(true).include_source_info(true);
    compiler.open_file("gridpath/v1/gridpath.proto")?;

    let descriptors = compiler.encode_file_descriptor_set();
    let out_dir = std::path::PathBuf::from(std::env::var("OUT_DIR")?);
    std::fs::write(out_dir.join("descriptors.bin"), &descriptors)?;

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
