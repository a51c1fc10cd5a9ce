//! What makes codes unique: the key's fingerprint, the regions' slots and the ID counters. They
//! live in the links table, so a backup holds them together with the links.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use shortfuse_core::cipher::Slot;

use crate::{
    Change, Result, Store, StoreError, Stored, Table,
    counters::new_total,
    item::{Key, codec},
};

const SYSTEM: &str = "system";

#[derive(Serialize, Deserialize)]
struct KeyFingerprint {
    fingerprint: String,
}
codec!("key fingerprint": KeyFingerprint as KeyFingerprint);

impl Stored for KeyFingerprint {
    const TABLE: Table = Table::Links;

    fn key(&self) -> Key {
        Key::new(SYSTEM, "code-key")
    }
}

#[derive(Serialize, Deserialize)]
struct SlotClaim {
    slot: Slot,
    region: String,
}
codec!("slot": SlotClaim as SlotClaim);

impl Stored for SlotClaim {
    const TABLE: Table = Table::Links;

    fn key(&self) -> Key {
        Key::new(SYSTEM, format!("slot#{:02}", self.slot.number()))
    }
}

impl Store {
    /// Whether these tables belong to the key with this fingerprint. The first key to ask is adopted.
    pub async fn accepts_code_key(&self, fingerprint: &str) -> Result<bool> {
        let offered = KeyFingerprint { fingerprint: fingerprint.to_owned() };
        let mut stored = self.get::<KeyFingerprint>(offered.key()).await?;
        if stored.is_none() {
            if self.commit(Change::default().insert(&offered)).await?.is_done() {
                return Ok(true);
            }
            stored = self.get(offered.key()).await?;
        }
        Ok(stored.is_some_and(|stored| stored.fingerprint == fingerprint))
    }

    /// The slot of `region`, which takes the first free one if it has none. It is never reassigned.
    pub async fn claim_slot(&self, region: &str) -> Result<Slot> {
        loop {
            let claims = self.all_in::<SlotClaim>(SYSTEM, "slot#").await?;
            if let Some(claim) = claims.iter().find(|claim| claim.region == region) {
                return Ok(claim.slot);
            }
            let free = Slot::all().find(|slot| claims.iter().all(|claim| claim.slot != *slot));
            let slot =
                free.ok_or_else(|| StoreError::request("claiming a slot", "all are taken"))?;
            if self
                .commit(Change::default().insert(&SlotClaim { slot, region: region.to_owned() }))
                .await?
                .is_done()
            {
                return Ok(slot);
            }
        }
    }

    /// Takes `count` IDs that nobody else will get. A retried request only wastes a block.
    pub async fn lease_ids(&self, slot: Slot, count: u32) -> Result<Range<u64>> {
        let key = Key::new(format!("ids#{:02}", slot.number()), "counter");
        let end = new_total(self.add(Table::Links, key, count.into(), "")).await?;
        slot.ids(end.saturating_sub(count.into())..end)
            .ok_or_else(|| StoreError::request("leasing IDs", "the slot is used up"))
    }
}
