use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out = env::var("OUT_DIR")?;
    let schemas = Path::new(&out).join("schemas");
    fs::create_dir_all(&schemas)?;
    for folder in ["schemas", "../misc/schemas"] {
        println!("cargo::rerun-if-changed={folder}");
        for file in fs::read_dir(folder)? {
            let file = file?;
            fs::copy(file.path(), schemas.join(file.file_name()))?;
        }
    }
    let types = ["STRING", "INT64", "FLOAT64", "BOOL", "STRING", "TIMESTAMP", "INT64", "NUMERIC"];
    let columns = (0..400)
        .map(|n| format!(r#"{{"name": "metric_{n}", "type": "{}"}}"#, types[n % types.len()]));
    fs::write(schemas.join("wide.json"), format!("[{}]", columns.collect::<Vec<_>>().join(",")))?;

    let builder = bqschema::Builder::new(&schemas).emit_rerun_if_changed(false);
    builder.clone().serde().out_dir("typed").generate()?;
    // Written afresh, since the files are changed below.
    let _ = fs::remove_dir_all(Path::new(&out).join("prost"));
    builder.prost().out_dir("prost").generate()?;
    for file in fs::read_dir(Path::new(&out).join("prost"))? {
        let path = file?.path();
        let with_serde = "::prost::Message, ::serde::Deserialize)]\n#[serde(default)]";
        fs::write(&path, fs::read_to_string(&path)?.replace("::prost::Message)]", with_serde))?;
    }
    // prost has to be given each decimal as text.
    let decimals = (7..400)
        .step_by(8)
        .map(|n| format!("format_into(&mut message.metric_{n}, row.metric_{n});"));
    Ok(fs::write(
        Path::new(&out).join("wide_decimals.rs"),
        format!("{{{}}}", decimals.collect::<String>()),
    )?)
}
