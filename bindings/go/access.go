package freshet

// #include "bridge.h"
import "C"

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"slices"
)

// Principal is whom a connection acts for.
type Principal struct {
	// Name is a user or a service account of the database, unless External is set.
	Name string
	// External says that the program has authenticated it, and that it has no account in the database.
	External bool
	// Groups gives an external principal its permissions.
	Groups []string
}

// As returns another pool on the same database, whose connections may do only what the principal may. The
// rest fails with [CodeDenied]. It asks for no password: call [Authenticate] first.
//
// The caller closes the pool, which leaves the database open. It works only until the database closes.
func As[H Handle](ctx context.Context, handle H, principal Principal) (*sql.DB, error) {
	principal.Groups = slices.Clone(principal.Groups)
	restricted := principalConnector{principal: &principal}
	err := asAdmin(ctx, handle, "act for another", func(c *conn) error {
		restricted.database = c.connector
		return nil
	})
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(restricted)
	if err := pool.PingContext(ctx); err != nil {
		pool.Close()
		return nil, err
	}
	return pool, nil
}

// Authenticate fails with [CodeDenied] unless the user exists, is enabled and has this password. It takes
// some milliseconds by design.
func Authenticate[H Handle](ctx context.Context, handle H, user, password string) error {
	var lent loan
	defer lent.end()
	name := lent.name(user)
	if lent.err != nil {
		return lent.err
	}
	return callOn(ctx, handle, func(c *conn) error {
		var failure *C.freshet_error
		status := C.freshet_authenticate(c.connector.handle, name, charsOf(password), C.size_t(len(password)), &failure)
		return takeError(status, failure)
	})
}

// asAdmin is callOn for work on the whole database, in which the engine knows of no principal.
func asAdmin[H Handle](ctx context.Context, handle H, action string, work func(*conn) error) error {
	return callOn(ctx, handle, func(c *conn) error {
		if c.principal != nil {
			return newError(CodeDenied, "Access denied for %s: only the pool that opened the database may %s",
				c.principal.Name, action)
		}
		return work(c)
	})
}

// principalConnector has no Close, so that closing its pool spares the database.
type principalConnector struct {
	database  *Connector
	principal *Principal
}

func (principalConnector) Driver() driver.Driver { return sqlDriver{} }

func (p principalConnector) Connect(context.Context) (driver.Conn, error) {
	return asDriverConn(p.database.connect(p.principal))
}

// openConnection connects as admin if the principal is nil.
func openConnection(database *C.freshet_db, principal *Principal) (*C.freshet_connection, error) {
	var handle *C.freshet_connection
	var failure *C.freshet_error
	if principal == nil {
		status := C.freshet_connect(database, &handle, &failure)
		return handle, takeError(status, failure)
	}
	var lent loan
	defer lent.end()
	groups := make([]*C.char, len(principal.Groups))
	for i, group := range principal.Groups {
		groups[i] = lent.name(group)
	}
	given := C.freshet_principal{
		size:        C.sizeof_freshet_principal,
		name:        lent.name(principal.Name),
		groups:      (**C.char)(lent.pointer(addressOf(groups))),
		group_count: C.size_t(len(groups)),
	}
	if principal.External {
		given.flags = C.FRESHET_PRINCIPAL_EXTERNAL
	}
	if lent.err != nil {
		return nil, lent.err
	}
	status := C.freshet_connect_as(database, &given, &handle, &failure)
	return handle, takeError(status, failure)
}
