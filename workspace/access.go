package workspace

import "github.com/troupe/troupe/internal/conf"

const (
	accessPublic = "public"
	accessUsers  = "users"
	accessAdmins = "admins"
)

// readAccess returns "" if the key is missing, and the narrowest access for a bad value.
func readAccess(value *conf.Value) string {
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
