fn main() -> std::process::ExitCode {
    fixstack::main()
}
