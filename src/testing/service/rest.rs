//! The REST calls: datasets, tables, their rows, and queries for the whole of one table.

use std::collections::HashMap;

use axum::extract::{Query, Request};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::{Context, LiveTable, State, catalog};

const TABLES_PER_PAGE: usize = 2;

#[derive(Clone, Copy, Debug)]
pub enum RestFault {
    None,
    Status(u16, &'static str),
    /// This status and body, in place of the answer.
    Reply(u16, &'static str),
    /// The call has its effect, and its answer stops half-way.
    CutBody,
    EmptyPage,
    RepeatedToken,
    NoToken,
    UnfinishedJob,
    /// The call has its effect, and then fails for good.
    DoneButRefused,
    /// Someone else adds a column just before.
    Race,
    /// The table's etag changes by itself just before.
    NewEtag,
}

struct Call {
    query: HashMap<String, String>,
    body: Value,
    etag: Option<String>,
    fault: RestFault,
}

type Answer = Result<Value, (u16, &'static str)>;
const NOT_FOUND: (u16, &str) = (404, "notFound");

pub(super) async fn handle(context: Context, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
    let path = head.uri.path().strip_prefix("/bigquery/v2/projects/").unwrap().split('/').skip(1);
    let path: Vec<_> = path
        .map(|part| percent_encoding::percent_decode_str(part).decode_utf8().unwrap())
        .collect();
    let is_authorized = context.is_authorized(&head.headers);
    let (line, mut state) = (format!("{} {}", head.method, path.join("/")), context.state());
    let fault = state
        .rest_faults
        .pop_front_if(|(text, _)| line.contains(*text))
        .map_or(RestFault::None, |(_, fault)| fault);
    state.rest_calls.push(line);
    let call = Call {
        query: Query::try_from_uri(&head.uri).unwrap().0,
        body: serde_json::from_slice(&body).unwrap_or_default(),
        etag: head.headers.get("if-match").map(|value| value.to_str().unwrap().to_owned()),
        fault,
    };
    let answer = match fault {
        _ if !is_authorized => Err((401, "authError")),
        RestFault::Status(status, reason) => Err((status, reason)),
        RestFault::Reply(status, body) => {
            return (StatusCode::from_u16(status).unwrap(), body).into_response();
        }
        _ => state.answer(
            head.method.as_str(),
            &path.iter().map(AsRef::as_ref).collect::<Vec<_>>(),
            call,
        ),
    };
    let answer = if matches!(fault, RestFault::DoneButRefused) {
        Err((403, "accessDenied"))
    } else {
        answer
    };
    match answer.map(|answer| answer.to_string().into_bytes()) {
        Ok(text) if matches!(fault, RestFault::CutBody) => {
            text[..text.len() / 2].to_vec().into_response()
        }
        Ok(text) => text.into_response(),
        Err((status, reason)) => {
            let error = json!({"error": {"message": format!("fake {reason}"), "errors": [{"reason": reason}]}});
            (StatusCode::from_u16(status).unwrap(), error.to_string()).into_response()
        }
    }
}

impl State {
    fn answer(&mut self, method: &str, path: &[&str], mut call: Call) -> Answer {
        if let ["datasets", dataset, ..] = path {
            self.datasets.get(*dataset).ok_or(NOT_FOUND)?;
        }
        match (method, path) {
            ("GET", ["datasets", dataset]) => Ok(self.datasets[*dataset].clone()),
            ("POST", ["datasets"]) => {
                let id = call.body["datasetReference"]["datasetId"].as_str().unwrap().to_owned();
                self.datasets
                    .insert(id, call.body)
                    .map_or(Ok(json!({})), |_| Err((409, "duplicate")))
            }
            ("POST", ["datasets", dataset, "tables"]) => {
                assert_eq!(call.body["tableReference"]["datasetId"], *dataset);
                let id = format!(
                    "{dataset}.{}",
                    call.body["tableReference"]["tableId"].as_str().unwrap()
                );
                if self.tables.contains_key(&id) {
                    return Err((409, "duplicate"));
                }
                (call.body["etag"], call.body["type"], call.body["numRows"]) =
                    (json!("0"), json!("TABLE"), json!("0"));
                catalog::inherit(&mut call.body, &self.datasets[*dataset]);
                self.tables
                    .insert(id, LiveTable { resource: call.body.clone(), ..LiveTable::default() });
                Ok(call.body)
            }
            ("GET", ["datasets", dataset, "tables"]) => {
                let all: Vec<_> = self
                    .tables
                    .iter()
                    .filter(|(id, _)| id.starts_with(&format!("{dataset}.")))
                    .collect();
                let start = call.query.get("pageToken").map_or(0, |token| token.parse().unwrap());
                let brief = |(_, table): &(_, &LiveTable)| json!({"tableReference": table.resource["tableReference"], "type": table.resource["type"]});
                let next = Some(start + TABLES_PER_PAGE)
                    .filter(|next| *next < all.len())
                    .map(|next| next.to_string());
                Ok(
                    json!({"tables": all[start..].iter().take(TABLES_PER_PAGE).map(brief).collect::<Value>(), "nextPageToken": next}),
                )
            }
            (_, ["datasets", dataset, "tables", table, rest @ ..]) => {
                let table = table.split('$').next().unwrap_or_default();
                let table = self.tables.get_mut(&format!("{dataset}.{table}")).ok_or(NOT_FOUND)?;
                match (method, rest) {
                    ("GET", []) => {
                        self.hooks.remove("tables.get").into_iter().for_each(|hook| hook());
                        let mut resource = table.resource.clone();
                        if call.query.get("view").is_some_and(|view| view == "BASIC") {
                            resource.as_object_mut().unwrap().remove("streamingBuffer");
                        }
                        Ok(resource)
                    }
                    ("PATCH", []) => {
                        if let (RestFault::Race, Some(fields)) =
                            (call.fault, table.resource["schema"]["fields"].as_array_mut())
                        {
                            fields.push(json!({"name": "raced", "type": "DATE"}));
                        }
                        if matches!(call.fault, RestFault::Race | RestFault::NewEtag) {
                            catalog::touch(&mut table.resource);
                        }
                        let mut resource = table.resource.clone();
                        catalog::patch(&mut resource, call.body, call.etag.as_deref())?;
                        table.set_resource(resource.clone());
                        Ok(resource)
                    }
                    _ => Ok(page(table, &call)),
                }
            }
            ("POST", ["queries"]) => {
                self.queries.push(call.body.clone());
                assert!(
                    call.body["useLegacySql"] == false
                        && call.body["requestId"].as_str().unwrap().len() <= 36
                );
                if let Some(sql) =
                    call.body["query"].as_str().filter(|sql| sql.starts_with("ALTER"))
                {
                    return self.alter(sql);
                }
                if call.body["maximumBytesBilled"] == "1" {
                    return Err((400, "bytesBilledLimitExceeded"));
                }
                call.query.insert(
                    "formatOptions.useInt64Timestamp".into(),
                    call.body["formatOptions"]["useInt64Timestamp"].to_string(),
                );
                call.query.extend(
                    call.body.get("maxResults").map(|size| ("maxResults".into(), size.to_string())),
                );
                let sql = call.body["query"].as_str().unwrap().replace('`', "");
                let parts: Vec<_> = sql.trim_start_matches("SELECT * FROM ").split('.').collect();
                self.results(&parts[parts.len().saturating_sub(2)..].join("."), &call)
            }
            ("GET", ["queries", job])
                if call
                    .query
                    .get("location")
                    .is_some_and(|location| location == "europe-west4") =>
            {
                self.results(job, &call)
            }
            _ => Err(NOT_FOUND),
        }
    }

    fn results(&self, job: &str, call: &Call) -> Answer {
        let table = self.tables.get(job).ok_or((400, "invalidQuery"))?;
        let is_complete = !matches!(call.fault, RestFault::UnfinishedJob);
        let mut answer = if is_complete { page(table, call) } else { json!({}) };
        answer["schema"] = json!(is_complete.then_some(&table.resource["schema"]));
        answer["jobComplete"] = json!(is_complete);
        answer["jobReference"] =
            json!({"projectId": "p", "jobId": job, "location": "europe-west4"});
        Ok(answer)
    }
}

fn page(table: &LiveTable, call: &Call) -> Value {
    let columns = table.resource["schema"]["fields"].as_array().unwrap();
    let formats = ["formatOptions.useInt64Timestamp", "formatOptions.timestampOutputFormat"]
        .map(|key| call.query.contains_key(key));
    assert!(formats[0] != formats[1], "exactly one way to spell timestamps");
    let token = call.query.get("pageToken");
    let start = token.map_or(0, |token| token.split('=').next().unwrap().parse().unwrap());
    let size = call.query.get("maxResults").map_or(100, |size| size.parse().unwrap());
    assert!(size > 0);
    let end = if matches!(call.fault, RestFault::EmptyPage) {
        start
    } else {
        table.rows.len().min(start + size)
    };
    let is_selected = |column: &Value| {
        call.query
            .get("selectedFields")
            .is_none_or(|names| names.split(',').any(|name| column["name"] == name))
    };
    let select = |row: &Value| {
        let cells = row["f"]
            .as_array()
            .unwrap()
            .iter()
            .zip(columns)
            .filter(|(_, column)| is_selected(column));
        // Without the ISO form, picoseconds are lost.
        let cell = |(cell, column): (&Value, &Value)| {
            if column["timestampPrecision"] == "12" && formats[0] {
                json!({"v": "0"})
            } else {
                cell.clone()
            }
        };
        json!({"f": cells.map(cell).collect::<Value>()})
    };
    let next = match call.fault {
        RestFault::RepeatedToken => token.cloned(),
        RestFault::NoToken => None,
        _ => (end < table.rows.len()).then(|| format!("{end}=+/&{}", end - start)),
    };
    let rows = (end > start).then(|| table.rows[start..end].iter().map(select).collect::<Value>());
    json!({"totalRows": table.rows.len().to_string(), "pageToken": next, "rows": rows})
}
