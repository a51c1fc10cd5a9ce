//! Values that several modules' tests share.

use jiff::Timestamp;
use proptest::test_runner::{Config, RngSeed};

use crate::audit::Actor;
use crate::cipher::Slot;
use crate::decision::{Action, Decision, Target};
use crate::destination::{DEFAULT_LENGTH_LIMIT, Destination};
use crate::ids::{Code, DecisionId, LinkKey, OwnerId};
use crate::link::{Link, LinkState, Options};

pub const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

pub fn seeded() -> Config {
    Config {
        cases: 512,
        rng_seed: RngSeed::Fixed(62),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn url(text: &str) -> Destination {
    Destination::parse(text, DEFAULT_LENGTH_LIMIT).unwrap()
}

pub fn state() -> LinkState {
    let key = LinkKey::on_default_domain(Code::parse("sale").unwrap());
    let owner = OwnerId::parse("own_0000000000000001").unwrap();
    LinkState::new(Link::new(
        key,
        owner,
        Slot::FIRST,
        url("https://shop.example/sale"),
        Options::default(),
        NOW,
    ))
}

pub fn decision(number: u8, action: Action) -> Decision {
    Decision {
        id: DecisionId::parse(&format!("dec_{number:016}")).unwrap(),
        action,
        target: Target::Link(state().link.key),
        reason: "phishing".to_owned(),
        note: None,
        legal: false,
        evidence: Vec::new(),
        actor: Actor::system("test"),
        at: NOW,
    }
}
