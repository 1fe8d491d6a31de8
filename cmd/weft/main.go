// Weft trains graph neural networks on graphs that change.
package main

import "github.com/weftgraph/weft/cmd/cli"

func main() { cli.Main() }
