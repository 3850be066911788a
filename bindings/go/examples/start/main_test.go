package main

func Example() {
	main()
	// Output: AMD 104.5
}
