unsafe extern "C" {
    safe fn host_tile_edge() -> i32;
}

fn main() {
    println!("{}", host_tile_edge());
}
