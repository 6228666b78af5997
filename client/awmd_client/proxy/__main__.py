from awmd_client.proxy._command import main

main()
