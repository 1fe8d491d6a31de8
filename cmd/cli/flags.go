package cli

import (
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/weftgraph/weft/internal/usage"
)

// flagsFirst moves a command's flags before its arguments, where the parser wants them.
func flagsFirst(commands []*cli.Command, args []string) ([]string, error) {
	command, rest := descend(&cli.Command{Subcommands: commands}, args[1:])
	if command.Subcommands != nil {
		return args, nil
	}
	start := len(args) - len(rest)
	ordered, plain := slices.Clone(args[:start]), []string{"--"}
	for i := start; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			plain, i = append(plain, args[i+1:]...), len(args)
		case arg == "-h" || arg == "--help":
			return append(args[:start:start], "--help"), nil
		case len(arg) < 2 || arg[0] != '-':
			plain = append(plain, arg)
		case !takesValue(command, strings.TrimLeft(arg, "-")):
			if name, value, joined := strings.Cut(arg, "="); joined {
				arg = name + "=" + decimal(command, name, value)
			}
			ordered = append(ordered, arg)
		case i+1 == len(args) || strings.HasPrefix(args[i+1], "--"):
			return nil, usage.Errorf("%s needs a value", arg)
		default:
			ordered, i = append(ordered, arg, decimal(command, arg, args[i+1])), i+1
		}
	}
	return append(ordered, plain...), nil
}

// descend follows the first words down to a subcommand, and returns the rest.
func descend(command *cli.Command, words []string) (*cli.Command, []string) {
	for len(words) > 0 && command.Command(words[0]) != nil {
		command, words = command.Command(words[0]), words[1:]
	}
	return command, words
}

var leadingZeros = regexp.MustCompile(`^([+-]?)0[0_]*(\d)`)

// decimal drops a whole number's leading zeros, which would make the parser read it as octal.
func decimal(command *cli.Command, name, value string) string {
	switch findFlag(command.Flags, strings.TrimLeft(name, "-")).(type) {
	case *cli.IntFlag, *cli.Int64Flag, *cli.UintFlag, *cli.Uint64Flag:
		return leadingZeros.ReplaceAllString(value, "$1$2")
	}
	return value
}

// findFlag returns nil if no flag has the name.
func findFlag(flags []cli.Flag, name string) cli.Flag {
	for _, flag := range flags {
		if slices.Contains(flag.Names(), name) {
			return flag
		}
	}
	return nil
}

func takesValue(command *cli.Command, name string) bool {
	flag := findFlag(command.Flags, name)
	_, isSwitch := flag.(*cli.BoolFlag)
	return flag != nil && !isSwitch
}

func switchFlag(name, category, text string) cli.Flag {
	return &cli.BoolFlag{Name: name, Category: category, Usage: text, DisableDefaultText: true}
}

// outputFlags are those of a command that writes something.
func outputFlags(text string) []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: text},
		switchFlag("force", "", "replace the output if it is there; a folder only if all in it is weft's"),
	}
}

// arguments checks the number of arguments, and that -o is there if the command has it.
func arguments(c *cli.Context, least, most int) error {
	synopsis := strings.TrimSpace(c.Command.HelpName + " " + c.Command.ArgsUsage)
	switch {
	case c.NArg() > most:
		return usage.Errorf("%q is one argument too many (a switch is turned off as --name=false); write %s", c.Args().Get(most), synopsis)
	case c.NArg() < least:
		return usage.Errorf("an argument is missing; write %s", synopsis)
	case takesValue(c.Command, "output") && c.String("output") == "":
		return usage.Errorf("-o is missing; write %s", synopsis)
	}
	return nil
}
