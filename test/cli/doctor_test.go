package cli_test

import (
	"net/url"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/troupe/troupe/internal/pgtest"
)

func TestDoctorWithPostgres(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	address := server.Database(t)
	pooled := server.Pooler(t, address, "pool_mode = transaction", "default_pool_size = 1")
	parsed, _ := url.Parse(address)
	secret, _ := parsed.User.Password()
	params := scriptParams(t)
	withMock := params.Setup
	params.Dir, params.Setup = "testdata/doctor", func(env *testscript.Env) error {
		env.Setenv("DB", address)
		env.Setenv("POOLED", pooled)
		env.Setenv("PASSWORD", secret)
		env.Setenv("PLACE", parsed.Host+parsed.Path)
		return withMock(env)
	}
	testscript.Run(t, params)
}
