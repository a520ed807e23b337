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

// keepClosed keeps an agent from opening to users only because it has become the default,
// as when another's file is removed. Naming it in troupe.yaml does open it.
func (l *loader) keepClosed() {
	now := l.defaultAgent
	if now.info.Name == "" || now.info.Access != "" || l.config.agent.IsSet() {
		return
	}
	if was, _ := l.previous.find(now.info.Name); was != nil && (was != l.previous.defaultAgent || was.heldClosed) {
		now.info.Access, now.heldClosed = accessAdmins, true
	}
}
