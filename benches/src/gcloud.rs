//! Typed rows through the gcloud-bigquery crate, as `docs/rust.md` shows it.

use bqschema::row::{LossyDescriptor, to_descriptor_proto};
use bqschema::{Batch, Row};
use gcloud_bigquery::storage_write::AppendRowsRequestBuilder;

fn request<R: Row>(batch: &Batch<R>) -> Result<AppendRowsRequestBuilder, LossyDescriptor> {
    let rows = batch.rows().map(<[u8]>::to_vec).collect();
    Ok(AppendRowsRequestBuilder::new(to_descriptor_proto(R::DESCRIPTOR)?, rows))
}

#[test]
fn a_flexible_name_is_refused_rather_than_lost() {
    assert!(request(&Batch::<crate::typed::Students>::new()).is_ok());
    assert!(request(&Batch::<crate::typed::LabSessions>::new()).is_err());
}
