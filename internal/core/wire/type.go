package wire

// Version is the protocol version. Peers of different versions do not link.
const Version = 2

// Type is a message's first byte. Whatever is signed starts with its type too,
// so a signature made for one kind of message is never valid for another.
type Type byte

func (t Type) String() string {
	for _, names := range [...]map[Type]string{meshNames, gossipNames, charterNames, deliveryNames, confirmNames} {
		if name, ok := names[t]; ok {
			return name
		}
	}
	return "unknown"
}

// Open splits a message into its type and a reader of the rest.
func Open(msg []byte) (Type, Reader) {
	r := NewReader(msg)
	return Type(r.Byte()), r
}
