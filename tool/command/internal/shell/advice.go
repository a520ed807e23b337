package shell

import "strings"

// The advice in errors stands for its parameter as {{NAME}} and VARIABLE. Tests run each example.
const (
	generalAdvice = `write a function for each case, or list the allowed values in "enum" and write $VARIABLE`
	numberAdvice  = `give a number the "type" integer; for text, `
)

// adviceFor says how a program can get a value as data.
func adviceFor(name string) string {
	switch name {
	case "python", "pythonw", "py", "pypy", "ipython":
		return `pass it as an argument, as in: python3 -I -c 'import sys; print(sys.argv[1])' "{{NAME}}"`
	case "node", "nodejs", "bun", "tsx", "ts-node":
		return `read it from the environment, as in: node -e 'console.log(process.env.VARIABLE)'`
	case "perl":
		return `read it from the environment, as in: perl -e 'print $ENV{VARIABLE}'`
	case "awk", "gawk", "mawk", "nawk":
		return `read it from the environment, as in: awk 'index($0, ENVIRON["VARIABLE"])' notes.txt`
	case "sed", "gsed":
		return `use a program that reads the environment, as in: perl -pe 's/old/$ENV{VARIABLE}/' notes.txt`
	case "jq", "gojq", "jaq":
		return `pass it with --arg, as in: jq -r --arg id "{{NAME}}" '.[$id]' notes.json`
	case "sqlite":
		return `bind it as a parameter, as in: python3 -I -c 'import sqlite3, sys; ` +
			`print(*sqlite3.connect("shop.db", isolation_level=None).execute("select * from orders where id = ?", sys.argv[1:]))' "{{NAME}}"`
	case "psql":
		return `let psql quote it, as in: psql -v id={{NAME}} <<< "select * from orders where id = :'id'"`
	case "mysql", "mariadb", "duckdb", "sqlcmd", "sqlplus", "clickhouse", "cqlsh", "usql", "SQL":
		return "pass it to a script that binds it as a parameter of the query"
	case "ssh":
		return `send it as input, as in: ssh HOST 'IFS= read -r text; printf %s "$text"' <<< {{NAME}}`
	case "cmd", "powershell", "pwsh":
		return "run a script with powershell -File, and read $env:VARIABLE in it"
	case "sh":
		return `pass it as an argument, as in: sh -c 'printf %s "$1"' sh "{{NAME}}"`
	}
	return "keep the program's text fixed, and have the program read the environment variable VARIABLE"
}

func (p program) advice() string {
	switch {
	case p.shell && p.name != "ssh":
		return adviceFor("sh")
	case p.takesNumbers:
		return numberAdvice + adviceFor(p.name)
	}
	return adviceFor(p.name)
}

func (p Param) fillIn(advice string) string {
	return strings.NewReplacer("{{NAME}}", "{{"+p.Name+"}}", "VARIABLE", p.Variable).Replace(advice)
}
