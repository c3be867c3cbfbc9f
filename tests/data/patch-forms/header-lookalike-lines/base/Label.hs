label = "mug"
-- size goes here
count = 3
