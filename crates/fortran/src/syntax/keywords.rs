//! What a message calls a statement of which only the words are known.

use super::text::assignment;
use super::tree::Other;

const KEYWORDS: &str = "ALLOCATE, ASSIGN, BACKSPACE, CLOSE, CRITICAL, DATA, DEALLOCATE, END FILE, \
    ERROR STOP, FLUSH, INQUIRE, NULLIFY, OPEN, PAUSE, PRINT, READ, RETURN, REWIND, SELECT RANK, \
    SELECT TYPE, STOP, WAIT, WRITE";
/// The forms of these that parac understands do not come here.
const RARE_FORMS: [(&str, &str); 3] = [
    ("if(", "an arithmetic `IF`"),
    ("goto", "a computed or assigned `GO TO`"),
    ("call", "a `CALL` through an object or with an alternate return"),
];

impl Other {
    /// As a noun phrase.
    pub fn described(&self) -> String {
        let starts =
            |keyword: &str| self.text.starts_with(&keyword.replace(' ', "").to_lowercase());
        match () {
            _ if assignment(&self.text).is_some() => "a pointer assignment".into(),
            _ if let Some((_, form)) = RARE_FORMS.iter().find(|it| starts(it.0)) => (*form).into(),
            _ if let Some(keyword) = KEYWORDS.split(", ").find(|it| starts(it)) => {
                format!("the statement `{keyword}`")
            }
            _ => format!("the statement `{}`", self.text),
        }
    }
}
