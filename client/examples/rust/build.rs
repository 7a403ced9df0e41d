fn main() -> std::io::Result<()> {
    let root = "../../../proto";
    let files =
        ["collection", "point", "search"].map(|name| format!("{root}/sixhop/v1/{name}.proto"));
    println!("cargo::rerun-if-changed={root}");
    tonic_prost_build::configure()
        .build_server(false)
        .compile_protos(&files, &[root.into()])
}
