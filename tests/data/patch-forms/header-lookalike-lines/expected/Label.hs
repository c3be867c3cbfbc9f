label = "mug"
++ " large"
count = 3
