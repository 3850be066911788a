use std::ffi::c_char;
use std::ptr;

use freshet_sys as sys;

use crate::ffi::{c_name, call, copy_text};
use crate::{Connection, Database, Error, ErrorCode, Result};

/// Whom a connection acts for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Principal<'a> {
    /// A user or a service account of the database.
    User(&'a str),
    /// Someone whom the program has authenticated, and who has no account in the database.
    External {
        /// What `current_user` gives.
        name: &'a str,
        /// The groups whose permissions it has.
        groups: &'a [&'a str],
    },
}

impl Database {
    /// Opens a connection that may do only what the principal may; the rest fails with [`ErrorCode::Denied`].
    /// It asks for no password: call [`Self::authenticate`] first.
    ///
    /// ```
    /// use freshet::{Database, ErrorCode, Principal};
    ///
    /// let database = Database::open_in_memory()?;
    /// database.connect()?.execute_batch(
    ///     "CREATE TABLE t (x INT); CREATE USER ann WITH PASSWORD 'secret'; GRANT SELECT ON t TO ann",
    /// )?;
    /// database.authenticate("ann", "secret")?;
    /// let ann = database.connect_as(Principal::User("ann"))?;
    /// ann.execute("SELECT x FROM t", ())?;
    /// assert_eq!(ann.execute("DELETE FROM t", ()).unwrap_err().code(), ErrorCode::Denied);
    /// # Ok::<(), freshet::Error>(())
    /// ```
    pub fn connect_as(&self, principal: Principal<'_>) -> Result<Connection> {
        let (flags, name, groups) = match principal {
            Principal::User(name) => (0, name, &[][..]),
            Principal::External { name, groups } => (sys::FRESHET_PRINCIPAL_EXTERNAL, name, groups),
        };
        let name = c_name(name)?;
        let groups = groups.iter().copied().map(c_name).collect::<Result<Vec<_>>>()?;
        let pointers: Vec<_> = groups.iter().map(|group| group.as_ptr()).collect();
        let principal = sys::freshet_principal {
            size: size_of::<sys::freshet_principal>() as u32,
            flags,
            name: name.as_ptr(),
            groups: pointers.as_ptr(),
            group_count: pointers.len(),
        };
        let mut raw = ptr::null_mut();
        // SAFETY: the database is open, the names outlive the call, and the connection has no other owner.
        unsafe {
            call(|error| sys::freshet_connect_as(self.raw, &principal, &mut raw, error))?;
            Ok(Connection::own(raw))
        }
    }

    /// Fails with [`ErrorCode::Denied`] unless the user exists, is enabled and has this password. It takes
    /// some milliseconds by design.
    pub fn authenticate(&self, user: &str, password: &str) -> Result<()> {
        let (user, text) = (c_name(user)?, password.as_ptr().cast());
        // SAFETY: the database is open, the name is terminated, and the password has that length.
        unsafe {
            call(|error| sys::freshet_authenticate(self.raw, user.as_ptr(), text, password.len(), error))
        }
        .map(drop)
    }

    /// The user's SCRAM-SHA-256 verifier as PostgreSQL writes it, unless it has no password or is disabled.
    pub fn password_verifier(&self, user: &str) -> Result<Option<String>> {
        let (name, mut verifier) = (c_name(user)?, [0 as c_char; sys::FRESHET_VERIFIER_SIZE]);
        // SAFETY: the database is open, the name is terminated, and the buffer has the size that is required.
        let status =
            unsafe { sys::freshet_password_verifier(self.raw, name.as_ptr(), verifier.as_mut_ptr()) };
        if status != sys::FRESHET_OK {
            return Err(Error::new(
                ErrorCode::from_status(status),
                format!("cannot look up the user {user}"),
            ));
        }
        // SAFETY: the engine has terminated it.
        Ok(Some(unsafe { copy_text(verifier.as_ptr()) }).filter(|text| !text.is_empty()))
    }
}
