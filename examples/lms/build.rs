fn main() -> Result<(), Box<dyn std::error::Error>> {
    Ok(bqschema::Builder::new("../../misc/schemas").serde().generate()?)
}
