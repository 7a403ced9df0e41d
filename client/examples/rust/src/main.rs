//! Creates a collection, fills it, searches it with a filter and handles an error.
//!
//!     cargo run [HOST:PORT]

use std::time::Duration;

use tonic::{Code, transport::Channel};

mod pb {
    tonic::include_proto!("sixhop.v1");
}
use pb::collection_service_client::CollectionServiceClient;
use pb::point_service_client::PointServiceClient;
use pb::search_service_client::SearchServiceClient;

const NAME: &str = "books-rust";

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let address = std::env::args().nth(1).unwrap_or("127.0.0.1:6606".into());
    let channel = Channel::from_shared(format!("http://{address}"))?
        .timeout(Duration::from_secs(60))
        .connect()
        .await?;
    let mut collections = CollectionServiceClient::new(channel.clone());
    let mut points = PointServiceClient::new(channel.clone());
    let mut searches = SearchServiceClient::new(channel);

    let create = pb::CreateRequest {
        name: NAME.into(),
        dimension: 2,
        metric: pb::Metric::L2.into(),
        ..Default::default()
    };
    collections.create(create).await?;

    let upsert = pb::UpsertRequest {
        collection: NAME.into(),
        points: vec![
            book("solaris", &[0.0, 0.0], 1961),
            book("dune", &[3.0, 4.0], 1965),
            book("hyperion", &[6.0, 8.0], 1989),
        ],
        ..Default::default()
    };
    points.upsert(upsert).await?;

    for hit in searches.search(query(&[0.0, 0.0])).await?.into_inner().hits {
        println!("{} {:.1} {}", hit.id, hit.distance, hit.payload);
    }

    // This query has one component too many.
    match searches.search(query(&[0.0, 0.0, 0.0])).await {
        Err(status) if status.code() == Code::InvalidArgument => {
            println!("refused: {}", status.message());
        }
        other => _ = other?,
    }

    let drop = pb::DropRequest { name: NAME.into() };
    collections.drop(drop).await?;
    Ok(())
}

fn vector(values: &[f32]) -> pb::Vector {
    pb::Vector {
        values: values.to_vec(),
        ..Default::default()
    }
}

fn book(id: &str, values: &[f32], year: u32) -> pb::Point {
    pb::Point {
        id: id.into(),
        vector: Some(vector(values)),
        payload: format!(r#"{{"year":{year}}}"#),
    }
}

fn query(values: &[f32]) -> pb::SearchRequest {
    pb::SearchRequest {
        collection: NAME.into(),
        query: Some(pb::search_request::Query::Vector(vector(values))),
        options: Some(pb::SearchOptions {
            k: Some(2),
            filter: r#"{"year": {"$gte": 1965}}"#.into(),
            ..Default::default()
        }),
    }
}
