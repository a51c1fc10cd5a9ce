//! One core's rate through all that the aggregator does but call the store: Lambda's JSON, the log
//! lines, the archive's gzip and the rows. It fails below the target.

#![allow(clippy::unwrap_used)]

use std::collections::HashMap;
use std::hint::black_box;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use shortfuse_clicks::archive;
use shortfuse_clicks::batch::{self, StreamRecord};
use shortfuse_clicks::record::{Reader, VisitorKey};
use shortfuse_clicks::rows::{self, HourRow};
use shortfuse_core::ids::{Code, LinkKey};

/// The one that the `aggregate` function has.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const BATCH: u64 = 5_000;
const RECORDS: u64 = 1_000_000;
const START: u64 = 1_893_456_000;

/// Half of the clicks are on one link, and the rest on 20,000 others.
fn event(first: u64) -> String {
    let record = |n: u64| {
        let mixed = n.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 20;
        let link = LinkKey::on_default_domain(
            Code::parse(&format!("c{}", if n.is_multiple_of(2) { 0 } else { mixed % 20_000 }))
                .unwrap(),
        );
        let line = format!(
            "{}.{:03}\t302\tGET\tMozilla/5.0%20(Linux;%20Android%2010;%20K)%20\
             AppleWebKit/537.36%20(KHTML,%20like%20Gecko)%20Chrome/{}.0.0.0%20Mobile%20\
             Safari/537.36\thttps://site{}.example/page\tDE\t\
             sf1%2C{link}%2Cown_{:016}%2C0123456789abcdef%2C10.{}.{}.0%2F24\n",
            START + n / 1000,
            n % 1000,
            mixed % 500,
            mixed % 97,
            mixed % 50,
            mixed % 251,
            mixed % 241,
        );
        let sequence = format!("4959033827149025660855969253836157109592{n:016}");
        let data = STANDARD.encode(line);
        serde_json::json!({
            "eventID": format!("shardId-000000000001:{sequence}"),
            "eventSource": "aws:kinesis",
            "kinesis": { "partitionKey": n.to_string(), "sequenceNumber": sequence, "data": data },
        })
        .to_string()
    };
    format!("[{}]", (first..first + BATCH).map(record).collect::<Vec<_>>().join(","))
}

fn main() {
    let key = VisitorKey::new(&"bench".into());
    let now = Timestamp::from_second(START as i64).unwrap();
    let mut busy_rows = HashMap::new();
    let mut spent = Duration::ZERO;
    let mut counted = 0;
    for first in (0..RECORDS).step_by(BATCH as usize) {
        let event = event(first);
        let started = Instant::now();
        let records: Vec<StreamRecord> = serde_json::from_str(&event).unwrap();
        let (clicks, _) = batch::sort_with(Reader::new(key.clone()), &records, now);
        black_box(archive::objects(&clicks).unwrap());
        for (key, clicks) in rows::group(&clicks) {
            let row = black_box(HourRow::counting(&key, busy_rows.get(&key), &clicks).unwrap());
            // Stands in for the store, where the long tail's rows would be.
            if clicks.len() > 20 {
                busy_rows.insert(key, row);
            }
        }
        spent += started.elapsed();
        counted += clicks.len() as u64;
    }
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak_kb: u64 =
        status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
    let rate = RECORDS as f64 / spent.as_secs_f64();
    println!("{rate:.0} records a second, at most {} MB resident", peak_kb / 1024);
    assert!(counted == RECORDS && rate >= 100_000.0 && peak_kb < 128 * 1024);
}
