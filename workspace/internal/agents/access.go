package agents

import "github.com/troupe/troupe/internal/conf"

const (
	accessPublic = "public"
	accessUsers  = "users"
	accessAdmins = "admins"
)

// ReadAccess returns "" if the key is missing, and the narrowest access for a bad value.
func ReadAccess(value *conf.Value) string {
	if value == nil {
		return ""
	}
	if !value.IsSet() {
		value.Want("one of public, users, admins")
	} else if access := value.OneOf(accessPublic, accessUsers, accessAdmins); access != "" {
		return access
	}
	return accessAdmins
}

// narrowerAccess returns b only if it is certain to be narrower than a. An empty access
// may turn out to mean users or admins.
func narrowerAccess(a, b string) string {
	if b == accessAdmins || b == accessUsers && a == accessPublic {
		return b
	}
	return a
}
