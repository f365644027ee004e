fn main() -> Result<(), Box<dyn std::error::Error>> {
    bqschema::Builder::new("../../misc/schemas").serde().generate()?;
    let enrollments = bqschema::Builder::new("../../misc/schemas/enrollments.json");
    Ok(enrollments.cdc(true).out_dir("changes").generate()?)
}
