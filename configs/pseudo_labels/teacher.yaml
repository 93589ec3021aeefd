name: teacher
