from coral_site.command import main

main(prog_name="coral")
