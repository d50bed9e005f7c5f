//! What can be done to threads. Every change is made under the lock of the store that it changes.

pub mod cycle;
mod done;
pub mod drafts;
pub mod expiry;
mod forget;
mod gate;
mod linking;
mod note;
pub mod reset;
mod resume;
mod save;
mod survey;
mod target;

pub use done::{close_in_file, done};
pub use forget::{Forgotten, forget};
pub use linking::link_to;
pub use note::note;
pub use resume::resume;
pub use save::{Destination, Filed, save, save_summary};
pub use survey::{Audience, Depth, Survey, catch_up_own};
pub use target::{in_hand, to_close, to_read};
