package console

// Account is the person who has signed in to the hosted console.
type Account struct {
	// Name is the one that they are known by at the issuer.
	Name string
	// VoteRefusal is set if the sign-in is too old for a vote.
	VoteRefusal error
}
