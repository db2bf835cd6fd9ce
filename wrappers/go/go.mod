module conformance/wrapper

go 1.22

require github.com/absmartly/go-sdk v1.1.1

require (
	github.com/go-resty/resty/v2 v2.7.0 // indirect
	golang.org/x/net v0.0.0-20211029224645-99673261e6eb // indirect
)
