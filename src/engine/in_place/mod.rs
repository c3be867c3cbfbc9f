//! Keeps the patch files that another build reads, such as Buildroot's or Yocto's, equal to the stack.
//!
//! That build knows no records. It takes the files of a folder, or those that a list names. So the folder
//! must have the diff of each applied fix, and no other. [`changes()`] plans that for a transaction, and
//! [`findings()`] tells `check` where it does not hold:
//!
//! ```text
//! let after = after.with(&in_place::changes(context, &before, &after)?)?;
//! ```

mod agreement;
mod doubt;
mod downloads;
mod header;
mod keys;
mod list;
mod listing;
mod mentions;
mod moves;
mod recipe;
mod text_list;
mod unlisted;
mod version_folder;
mod yarn;

pub use self::agreement::{findings, warnings};
pub use self::keys::package_of;
pub use self::list::{PatchList, may_be_list};
pub use self::mentions::mentions;
pub use self::moves::{changes, file_of};
pub use self::unlisted::is_of_one_package;
pub use self::version_folder::{follow_version, has_lost_folder};
