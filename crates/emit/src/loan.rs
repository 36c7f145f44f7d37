//! How a region reaches what only another file can name. That file lends it through a function,
//! which works alike for what is static, thread-local or of a type that the borrower lacks.
//!
//! ```c
//! char *__parac_loan3_table(void) { return (char *)&table; }     /* the lender */
//! char *table_o1 = (char *)&*__parac_loan3_table();              /* the region's entry */
//! ```

use crate::code::{declare, line_marker, parameter_list};
use crate::prelude::{scalar_type, tag};
use crate::pure::in_users_terms;
use parac_ir::{Expr, PureFunction, Type};
use std::hash::{DefaultHasher, Hash, Hasher};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Loan {
    /// The lender's number among the files that are analysed together.
    pub lender: usize,
    /// Tells the lender from those of the same number in other sets of files.
    pub lender_id: u64,
    /// What the lender calls it.
    pub name: String,
    pub lent: Lent,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lent {
    Object,
    Function { function: PureFunction, parameters: Vec<Type>, result: Type },
}

impl Loan {
    /// The name that the borrower's IR gives it. A function takes its arguments as they are.
    pub fn borrowed_name(&self) -> String {
        match self.lent {
            Lent::Object => format!("*{}()", self.symbol()),
            Lent::Function { .. } => self.symbol(),
        }
    }

    /// For the end of the borrower's text. It is weak, or the linker would take the lender out of
    /// its archive earlier than in the user's link, and might then choose other members.
    pub fn declaration(&self) -> String {
        format!("{} __attribute__((__weak__));\n", self.head())
    }

    /// For the end of the lender's.
    pub fn definition(&self) -> String {
        let body = match &self.lent {
            Lent::Object => format!("return (char *)&{};", self.name),
            Lent::Function { function, parameters, result } => {
                let function = PureFunction { name: self.name.clone(), ..function.clone() };
                let values: Vec<_> = parameters.iter().map(|&ty| Expr::zero(ty)).collect();
                in_users_terms(&function, &names(parameters), &values, scalar_type(result.scalar))
            }
        };
        format!("{} {{ {body} }}\n", self.head())
    }

    fn symbol(&self) -> String {
        let types: String = match &self.lent {
            Lent::Object => String::new(),
            // Calls that see different things of one function are different loans.
            Lent::Function { function, parameters, result } => {
                let mut hasher = DefaultHasher::new();
                function.hash(&mut hasher);
                let types = parameters.iter().chain([result]).map(|&ty| tag(ty));
                types.chain([format!("{:x}", hasher.finish())]).collect()
            }
        };
        format!("__parac_loan{}_{:x}{types}_{}", self.lender, self.lender_id, self.name)
    }

    fn head(&self) -> String {
        let (parameters, result) = match &self.lent {
            Lent::Object => (&[][..], Type::PTR),
            Lent::Function { parameters, result, .. } => (&parameters[..], *result),
        };
        let declared = parameters.iter().zip(names(parameters));
        let declared: Vec<_> =
            declared.map(|(ty, name)| declare(scalar_type(ty.scalar), &name)).collect();
        let function = format!("{}({})", self.symbol(), parameter_list(&declared));
        let (marker, result) = (line_marker(1, "<parac>"), scalar_type(result.scalar));
        format!(
            "\n{marker}__attribute__((__visibility__(\"hidden\"))) {}",
            declare(result, &function)
        )
    }
}

fn names(parameters: &[Type]) -> Vec<String> {
    (0..parameters.len()).map(|at| format!("__parac_a{at}")).collect()
}
