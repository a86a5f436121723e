def publish(folder, console):
    pass
