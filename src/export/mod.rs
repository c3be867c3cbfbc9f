//! Makes files that others can apply: packages for upstream, or the whole stack as a series.
//!
//! A fix is written against our stack, which upstream does not have. So a package is merged onto its
//! destination's own commit, together with the fixes that it needs, and may be tested there. A fix
//! that cannot leave stays, with the reason. Nothing is pushed or posted, and nothing is written: the
//! result holds the files, and `overlay::ledger` puts them into the output folder.
//!
//! [`packages()`] and [`series()`] are the entry points:
//!
//! ```text
//! let exported = series(&workspace, &evaluation, SeriesFormat::Quilt)?;
//! ledger::publish(&folder, name, &exported.files, &exported.kept_files, None)?;
//! ```

pub mod declared;
mod destination;
mod earlier;
mod exported;
pub mod openvex;
mod order;
mod package;
mod packages;
mod placeholder;
mod quilt_limits;
mod request;
mod request_form;
mod selection;
mod series;
mod signature;
mod upstream;
mod versions;

pub use self::exported::Exported;
pub use self::packages::packages;
pub use self::request::{PackageRequest, SeriesFormat};
pub use self::series::series;
