//! The NAME argument, by which several verbs are told which thread they are about.

#[derive(clap::Args)]
pub struct Name {
    /// An id, words from a title, or the folder of a ticket such as ENG-1234 [default: this
    /// session's thread, or the one that would load]
    name: Vec<String>,
}

impl Name {
    /// A name may be given as several words.
    pub fn given(&self) -> Option<String> {
        (!self.name.is_empty()).then(|| self.name.join(" "))
    }
}
