//! The bump report and the HTML report.
