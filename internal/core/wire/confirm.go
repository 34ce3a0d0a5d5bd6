package wire

// The messages of confirmed state start at 0x60.
var confirmNames = map[Type]string{}
