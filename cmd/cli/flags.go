package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/weftgraph/weft/internal/usage"
)

// flagsFirst moves a command's flags before its arguments, where the parser wants them.
func flagsFirst(commands []*cli.Command, args []string) ([]string, error) {
	var command *cli.Command
	start := 1
	for ; start < len(args); start++ {
		at := slices.IndexFunc(commands, func(c *cli.Command) bool { return c.HasName(args[start]) })
		if at < 0 {
			break
		}
		command, commands = commands[at], commands[at].Subcommands
	}
	if command == nil || commands != nil {
		return args, nil
	}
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
			ordered = append(ordered, arg)
		case i+1 == len(args) || strings.HasPrefix(args[i+1], "--"):
			return nil, usage.Errorf("%s needs a value", arg)
		default:
			ordered, i = append(ordered, arg, args[i+1]), i+1
		}
	}
	return append(ordered, plain...), nil
}

func takesValue(command *cli.Command, name string) bool {
	return slices.ContainsFunc(command.Flags, func(flag cli.Flag) bool {
		_, isSwitch := flag.(*cli.BoolFlag)
		return !isSwitch && slices.Contains(flag.Names(), name)
	})
}

func switchFlag(name, category, text string) cli.Flag {
	return &cli.BoolFlag{Name: name, Category: category, Usage: text, DisableDefaultText: true}
}

// outputFlags are those of a command that writes something.
func outputFlags(text string) []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: text},
		switchFlag("force", "", "replace the output if it is there; a folder only if all in it is weft's"),
		switchFlag("quiet", "", "print no progress"),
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
