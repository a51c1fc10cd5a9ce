//! Trust and safety: hear, judge, kill, prove, appeal.

mod case;
mod confirm;
mod decide;
mod lists;
mod reviews;
mod verify;

pub use case::{Case, OwnerRecord};
pub use decide::{Impact, NewDecision, TargetScope};
pub use reviews::Answer;
pub use verify::{AuditCheck, archive_key, archived_form};
