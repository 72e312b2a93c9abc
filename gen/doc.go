// Package gen is the memgen command as a library. Each command is one function,
// whose options struct mirrors its flags.
//
// It reads plans from Go source, and runs none of the user's code. From a plan
// it writes Go code, or works out sizes for budgets and reports, with the
// layout algorithm that the runtime uses. It needs the go command, and no GPU.
//
// Programs that only allocate plans do not import this package.
package gen
